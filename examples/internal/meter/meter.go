// Package meter draws the examples' progress bars.
package meter

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// New returns a bar for so many steps, which shows only if standard error is a terminal.
func New(description string, steps int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(max(1, steps),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(description),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionClearOnFinish())
}
