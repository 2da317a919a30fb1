"""The image registry, the model hub, and the choice of a version."""
