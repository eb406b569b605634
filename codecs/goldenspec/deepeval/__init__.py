"""The bridge to DeepEval's classes, and EvaluationDataset."""
