"""The spec, rendered as Kubernetes objects."""
