"""How an open case will go on and end, and when, judged by the past cases that were like it."""
