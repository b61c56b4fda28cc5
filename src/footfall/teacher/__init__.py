"""People on the floor from a detector's boxes, and the labels that they give the flow network."""

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
