"""Prints the cars that Python's onnxruntime and OpenCV find: detect.py MODEL IMAGE WIDTH HEIGHT THRESHOLD."""

import json
import sys

import cv2
import numpy as np
import onnxruntime

path, image, (width, height), threshold = sys.argv[1], cv2.imread(sys.argv[2]), map(int, sys.argv[3:5]), sys.argv[5]
resized = cv2.resize(image[..., ::-1].astype(np.float32), (width, height))
tensor = ((resized / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32).transpose(2, 0, 1)
onnxruntime.set_default_logger_severity(3)
outputs = [output[0] for output in onnxruntime.InferenceSession(path).run(None, {"image": tensor[None]})]


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


if len(outputs) == 2:
    scores, (middle, size) = softmax(outputs[0])[:, 3], np.split(outputs[1], 2, axis=1)
    boxes = np.hstack([middle - size / 2, middle + size / 2])
else:
    scores, boxes = np.concatenate(outputs[:4])[:, 2], []
    for stride, bins in zip((8, 16, 32, 64), outputs[4:], strict=True):
        middle = np.dstack(np.meshgrid(np.arange(0, width, stride), np.arange(0, height, stride))).reshape(-1, 2)
        reach = softmax(bins.reshape(-1, 4, 8)) @ np.arange(8) * [-1, -1, 1, 1]
        boxes.extend((np.tile(middle, 2) + (reach + 0.5) * stride) / [width, height, width, height])
sides = np.tile(image.shape[1::-1], 2)
boxes = np.clip(np.array(boxes) * sides - 0.5, 0, sides - 1)
kept = cv2.dnn.NMSBoxes(np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]), scores, float(threshold), 0.5)
print(json.dumps([[*boxes[i].tolist(), float(scores[i])] for i in kept]))
