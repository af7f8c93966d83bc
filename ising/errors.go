package ising

import (
	"fmt"
	"math"

	"github.com/stochastic/stochastic"
)

func invalid(format string, args ...any) error { return wrap(stochastic.ErrInvalid, format, args...) }

func tooLarge(format string, args ...any) error { return wrap(stochastic.ErrTooLarge, format, args...) }

func unconverged(format string, args ...any) error {
	return wrap(stochastic.ErrNoConvergence, format, args...)
}

func wrap(sentinel error, format string, args ...any) error {
	return fmt.Errorf("ising: %w: %s", sentinel, fmt.Sprintf(format, args...))
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func checkBeta(beta float64) error {
	if !(beta >= 0) {
		return invalid("beta is %v; need 0 ≤ beta ≤ +Inf", beta)
	}
	return nil
}

func checkCount(name string, count, least int) error {
	if count < least {
		return invalid("%s is %d; need at least %d", name, count, least)
	}
	return nil
}
