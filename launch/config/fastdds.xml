<?xml version="1.0"?>
<!-- Fast DDS with room for large images. Its default shared-memory segment, 512 KB, is smaller than one of them.
     gswam uses this file unless you name another. Name it for the camera's driver too: see "Lost images" in docs/ros.md.
     It adds no network transport, so a setting that keeps ROS to this machine still does. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="roomy" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_memory</transport_id>
      </userTransports>
      <sendSocketBufferSize>4194304</sendSocketBufferSize>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
    </rtps>
  </participant>
</profiles>
