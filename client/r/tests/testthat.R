library(testthat)
library(bcore)

test_check("bcore")
