# DETR with a ResNet-50 trunk, trained on COCO. Its graph is written by export/detr.py.
file: detr_resnet50.onnx
decoder: detr
inputs: [image]
outputs: [logits, boxes]
pixels: 270000
multiple: 32
mean: [0.485, 0.456, 0.406]
deviation: [0.229, 0.224, 0.225]
classes: {1: pedestrian, 2: bicycle, 3: car, 4: motorcycle, 6: bus, 7: unknown, 8: truck}
threshold: 0.7
cpu_every: 5
