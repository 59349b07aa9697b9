"""Fitted estimators to the steps of a Model, in two passes.

Tracing (`tracing`, and a module for each library) follows the input columns through the estimator as
`signals`. `features` then settles what each input accepts, and `lowering` emits the steps.
"""
