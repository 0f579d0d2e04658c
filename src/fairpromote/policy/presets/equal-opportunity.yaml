# Source: Hardt, Price and Srebro, "Equality of Opportunity in Supervised Learning" (2016).
# Among those who go on to succeed, each group is selected about as often as the reference.
# The paper asks for equality; the tolerance is the four-fifths rule's, both ways.
version: 1
checks:
  - {metric: tpr, ratio: {min: 0.8, max: 1.25}}
