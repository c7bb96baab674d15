// bcore's logistic model on every row, by Stan's fastest form of that likelihood.
data {
  int N, K;
  matrix[N, K] X;  // standardised
  array[N] int y;
}
parameters {
  real intercept;
  vector[K] slopes;
}
model {
  intercept ~ normal(0, 10);
  slopes ~ normal(0, 2.5);
  y ~ bernoulli_logit_glm(X, intercept, slopes);
}
