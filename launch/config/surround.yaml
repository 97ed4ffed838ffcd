# surround.launch.xml fills in its arguments here.
/**/gswam_perception:
  ros__parameters:
    camera.cameras: "$(var cameras)"
    camera.image_name: "$(var image)"
