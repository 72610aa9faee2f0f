"""Encoders turn values into SDRs, so that similar values share bits."""
