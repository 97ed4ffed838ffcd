# Stands in for a parameter file that is not needed.
/**:
  ros__parameters: {}
