package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// errAborted ends a command whose question got no answer.
var errAborted = errors.New("aborted: no further changes were made")

// plannedChange is one thing that `ward init` or `ward uninstall` does.
type plannedChange struct {
	description string
	apply       func(context.Context) error
}

// planner shows changes, asks for confirmation and applies them.
type planner struct {
	*app
	// assumeYes is --yes.
	assumeYes bool
	// input is nil if no question may be asked: with assumeYes, or without a terminal.
	input *bufio.Scanner
}

func newPlanner(app *app, assumeYes bool) *planner {
	p := &planner{app: app, assumeYes: assumeYes}
	if file, isFile := app.In.(*os.File); !assumeYes && isFile && term.IsTerminal(int(file.Fd())) {
		p.input = bufio.NewScanner(file)
	}
	return p
}

func (p *planner) isInteractive() bool { return p.input != nil }

// isDryRun reports whether changes are only shown, because there is neither a terminal nor --yes.
func (p *planner) isDryRun() bool { return !p.assumeYes && !p.isInteractive() }

// newDryRunError is the result of a dry run. planErr may be nil.
func newDryRunError(planErr error) error {
	err := errors.New("nothing was changed, because standard input is not a terminal: add --yes to apply this plan")
	return &ExitError{Code: exitUsage, Err: errors.Join(planErr, err)}
}

// readAnswer prints question and returns one line of input. An empty line selects defaultAnswer.
func (p *planner) readAnswer(ctx context.Context, question, defaultAnswer string) (string, error) {
	p.printf("%s ", question)
	hasLine := make(chan bool, 1)
	go func() { hasLine <- p.input.Scan() }()
	select {
	case <-ctx.Done():
	case ok := <-hasLine:
		if answer := strings.TrimSpace(p.input.Text()); ok && answer != "" {
			return answer, nil
		} else if ok {
			return defaultAnswer, nil
		}
	}
	p.printf("\n")
	return "", errAborted
}

// confirmChanges shows changes, and reports whether to apply them. isDefaultYes is the meaning of an empty answer.
func (p *planner) confirmChanges(ctx context.Context, isDefaultYes bool, changes ...plannedChange) (bool, error) {
	for _, c := range changes {
		p.printf("  - %s\n", sanitizeLine(c.description))
	}
	if len(changes) == 0 || !p.isInteractive() {
		return p.assumeYes, nil
	}
	question, defaultAnswer := "  Proceed? [y/N]", "n"
	if isDefaultYes {
		question, defaultAnswer = "  Proceed? [Y/n]", "y"
	}
	for {
		switch answer, err := p.readAnswer(ctx, question, defaultAnswer); {
		case err != nil:
			return false, err
		case strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"):
			return true, nil
		case strings.EqualFold(answer, "n") || strings.EqualFold(answer, "no"):
			return false, nil
		}
	}
}

// applyChanges confirms changes and applies them in order, up to the first error. It reports whether all were applied.
func (p *planner) applyChanges(ctx context.Context, changes ...plannedChange) (isApplied bool, err error) {
	if len(changes) == 0 {
		return true, nil
	}
	if isConfirmed, err := p.confirmChanges(ctx, true, changes...); !isConfirmed {
		return false, err
	}
	for _, c := range changes {
		if err := c.apply(ctx); err != nil {
			return false, err
		}
	}
	return true, nil
}

// printDetail prints an indented line below a step's title.
func (p *planner) printDetail(format string, args ...any) {
	p.printf("  %s\n", sanitizeLine(fmt.Sprintf(format, args...)))
}
