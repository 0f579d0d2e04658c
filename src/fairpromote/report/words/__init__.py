"""Numbers, findings and notes, put into words. Every format shares them."""
