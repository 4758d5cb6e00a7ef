"""What is fitted to the finished weights: a distilled prior, a calibration and a threshold."""
