"""IR to results, findings and cycles."""
