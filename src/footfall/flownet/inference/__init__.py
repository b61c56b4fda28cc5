"""From footage to detections, with a trained network."""
