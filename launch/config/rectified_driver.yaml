# For a driver that rectifies its own images. Subscribing to the compressed ones too would only make it compress them.
/**/gswam_perception:
  ros__parameters:
    camera.rectified: true
    camera.transport: raw
