"""Results for people to look at: the report, the video and the pictures of `check`."""
