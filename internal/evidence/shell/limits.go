package shell

import "errors"

// The agent waits while a command is parsed, so the work is bounded for any input. Input beyond a limit is not analyzed.
const (
	// maxDepth limits nested shells, and maxNesting limits nested brackets, on which the parser recurses.
	maxDepth       = 4
	maxNesting     = 2000
	maxSourceBytes = 256 << 10
	maxCommands    = 200
	maxArguments   = 200
	maxRedirects   = 8
	maxDirBytes    = 512
	// maxWork limits the total bytes parsed, expanded and passed to commands. Each word adds wordCost.
	maxWork  = 4 * maxSourceBytes
	wordCost = 256
)

var errTooLarge = errors.New("the command is too long or too deeply nested to parse")

// consumeBudget adds bytes to w.work, and reports whether it is still within maxWork.
func (w *walker) consumeBudget(bytes int) bool {
	w.work += bytes
	return w.work <= maxWork
}

func isTooLarge(source string) bool {
	var depth int
	for i := 0; i < len(source) && depth <= maxNesting; i++ {
		switch source[i] {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth = max(0, depth-1)
		}
	}
	return len(source) > maxSourceBytes || depth > maxNesting
}
