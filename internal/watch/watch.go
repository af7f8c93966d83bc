// Package watch gives every long run the same cancellation and progress reports.
package watch

import (
	"context"
	"fmt"

	"github.com/stochastic/stochastic/internal/fault"
)

// Run is a run of a known number of steps.
type Run struct {
	Total    int
	Reported int // the steps done at the last report

	fail      fault.Package
	ctx       context.Context
	cancelled <-chan struct{}
	progress  func(done, total int)
}

// Start returns a run of total steps. The progress function may be nil.
func Start(ctx context.Context, fail fault.Package, total int, progress func(done, total int)) (*Run, error) {
	if ctx == nil {
		return nil, fail.Invalid("the context is nil")
	}
	return &Run{Total: total, fail: fail, ctx: ctx, cancelled: ctx.Done(), progress: progress}, nil
}

// Side returns a run of total steps that stops when r does, and reports nothing.
func (r *Run) Side(total int) *Run {
	return &Run{Total: total, fail: r.fail, ctx: r.ctx, cancelled: r.cancelled}
}

// Live reports whether the run may go on. Any goroutine may call it.
func (r *Run) Live() bool {
	select {
	case <-r.cancelled:
		return false
	default:
		return true
	}
}

// Stopped returns the error of a cancelled run.
func (r *Run) Stopped(done int) error {
	return r.fail.Wrap(fmt.Errorf("stopped after %d of %d steps: %w", done, r.Total, r.ctx.Err()))
}

// Report passes on the progress if enough has been done since the last time.
func (r *Run) Report(done int) {
	if r.progress != nil && done > r.Reported && (done-r.Reported > r.Total/1000 || done == r.Total) {
		r.Reported = done
		r.progress(done, r.Total)
	}
}
