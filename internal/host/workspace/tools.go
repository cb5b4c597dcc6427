package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"wardcouncil.io/ward/internal/model/chat"
)

// maxOutputBytes limits a tool's result, excluding its trailing notes.
const maxOutputBytes = 8000

// ListTools describes read, grep and glob. The descriptions add input tokens to every review.
func ListTools() []chat.Tool {
	const search = `{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"}},"required":["pattern"]}`
	return []chat.Tool{
		{
			Name:        "read",
			Description: "Read a workspace file. offset is the first line, from 1; limit counts lines.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},` +
				`"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["path"]}`),
		},
		{Name: "grep", Description: "Search file contents by RE2 regex, under path if given.", Parameters: json.RawMessage(search)},
		{Name: "glob", Description: "List files by pattern, such as src/**/*.go, under path if given.", Parameters: json.RawMessage(search)},
	}
}

// arguments are those of all three tools. Models often quote numbers, which json.Number allows.
type arguments struct {
	Path    string      `json:"path"`
	Pattern string      `json:"pattern"`
	Offset  json.Number `json:"offset"`
	Limit   json.Number `json:"limit"`
}

// CallTool runs one of Tools. The result and the error are both masked, and are sent to the advisor.
func (w *Workspace) CallTool(ctx context.Context, name string, args json.RawMessage) (string, error) {
	text, err := w.call(ctx, name, args)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return text, w.maskError(err)
}

func (w *Workspace) call(ctx context.Context, name string, raw json.RawMessage) (string, error) {
	var args arguments
	if err := json.Unmarshal(raw, &args); err != nil {
		return "", fmt.Errorf("the arguments do not fit the schema of %s: %w", name, err)
	}
	switch {
	case name == "read" && args.Path == "":
		return "", errors.New("path is required")
	case name == "read":
		return w.read(args.Path, parsePositiveInt(args.Offset, 1), min(parsePositiveInt(args.Limit, defaultLines), maxLines))
	case name != "grep" && name != "glob":
		return "", fmt.Errorf("there is no tool named %q", name)
	case args.Pattern == "":
		return "", errors.New("pattern is required")
	case name == "grep":
		return w.grep(ctx, args.Pattern, args.Path)
	default:
		return w.glob(ctx, args.Pattern, args.Path)
	}
}

func parsePositiveInt(number json.Number, defaultValue int) int {
	if value, err := number.Float64(); err == nil && value >= 1 {
		return int(min(value, maxFileSize))
	}
	return defaultValue
}

func (w *Workspace) maskError(err error) error {
	if err == nil {
		return nil
	}
	if masked := w.masker.MaskText(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}
