# PicoDet-XS by the PaddleDetection authors, trained on COCO, exported without post-processing and with free sides.
file: picodet_xs.onnx
decoder: picodet
inputs: [image]
outputs: [transpose_0.tmp_0, transpose_1.tmp_0, transpose_2.tmp_0, transpose_3.tmp_0,
          transpose_4.tmp_0, transpose_5.tmp_0, transpose_6.tmp_0, transpose_7.tmp_0]
pixels: 213000
multiple: 32
mean: [0.485, 0.456, 0.406]
deviation: [0.229, 0.224, 0.225]
classes: {0: pedestrian, 1: bicycle, 2: car, 3: motorcycle, 5: bus, 6: unknown, 7: truck}
threshold: 0.4
cpu_every: 2
