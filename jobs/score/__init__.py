"""Wrap and score: Ray Data maps over partitions, and judges that answer live in Ray actors."""
