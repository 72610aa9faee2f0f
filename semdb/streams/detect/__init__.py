"""How one stream is judged: the forecaster, the votes of its signals, and the incidents that they start."""
