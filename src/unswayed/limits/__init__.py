"""What no learner can do: malicious noise, hard tasks, and ceilings on robustness."""
