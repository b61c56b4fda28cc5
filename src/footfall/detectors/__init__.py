"""Boxes from pictures."""

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
