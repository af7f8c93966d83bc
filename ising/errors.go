package ising

import "github.com/stochastic/stochastic/internal/fault"

const fail fault.Package = "ising"

func checkBeta(beta float64) error {
	if !(beta >= 0) {
		return fail.Invalid("beta is %v; need 0 ≤ beta ≤ +Inf", beta)
	}
	return nil
}
