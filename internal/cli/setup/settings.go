package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
)

const (
	// emptySettings is the initial content of a new file. A file that equals it after a removal was created by Ward, and is deleted.
	emptySettings = "{\n}\n"
	byteOrderMark = "\uFEFF"
)

// settings is an agent's settings file as a syntax tree, which preserves every byte outside Ward's entries.
type settings struct {
	path string
	root hujson.Value
	// bom, newline and indent are the file's existing formatting.
	bom, newline, indent string
	// strictJSONErr is set if the file is not strict JSON, so that Ward can parse it but the agent ignores it.
	strictJSONErr error
}

func readSettings(path string) (*settings, error) {
	data, err := os.ReadFile(path) //nolint:gosec // the user's own settings
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &settings{path: path, newline: "\n", indent: "  "}
	if rest, hasBOM := bytes.CutPrefix(data, []byte(byteOrderMark)); hasBOM {
		s.bom, data = byteOrderMark, rest
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte(emptySettings)
	}
	if s.root, err = hujson.Parse(data); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if syntax, isSyntaxError := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); isSyntaxError {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		s.strictJSONErr = fmt.Errorf("%s has a comment or a trailing comma (line %d), for which the agent ignores the whole file", path, line)
	}
	top, isObject := s.root.Value.(*hujson.Object)
	if !isObject {
		return nil, fmt.Errorf("%s must hold a JSON object", path)
	}
	if bytes.Contains(data, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(top.Members) > 0 {
		before := top.Members[0].Name.BeforeExtra
		s.indent = cmp.Or(string(before[len(bytes.TrimRight(before, " \t")):]), s.indent)
	}
	return s, nil
}

// writeFile replaces the file atomically and keeps its mode. It follows a symlink, because settings often link into a repository.
func (s *settings) writeFile() error {
	if s.strictJSONErr == nil {
		s.root.Standardize() // after a removal, hujson prints a trailing comma if whitespace preceded the separator
	}
	text, path := s.bom+s.root.String(), s.path
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			err = fmt.Errorf("%s is a broken link: %w", s.path, err)
		}
	case text == emptySettings:
		return os.Remove(path)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithExistingPermissions())
}

// getEvents returns the members of "hooks", each a list of groups, each of which has a list of handlers.
func (s *settings) getEvents() *hujson.Object {
	return castOrEmpty[hujson.Object](s.root.Find("/hooks"))
}

// castOrEmpty returns value as an object or an array, or else an empty one that is not attached to the file.
func castOrEmpty[T hujson.Object | hujson.Array](value *hujson.Value) *T {
	if value != nil {
		if typed, ok := any(value.Value).(*T); ok {
			return typed
		}
	}
	return new(T)
}

func parseHandler(value hujson.Value) (h handler) {
	value = value.Clone()
	value.Standardize()
	_ = json.Unmarshal(value.Pack(), &h) // one of another shape is not Ward's
	return h
}

// listWardHandlers lists Ward's handlers by event.
func (s *settings) listWardHandlers() map[string][]handler {
	found := map[string][]handler{}
	for _, event := range s.getEvents().Members {
		for _, group := range castOrEmpty[hujson.Array](&event.Value).Elements {
			for _, entry := range castOrEmpty[hujson.Array](group.Find("/hooks")).Elements {
				if h := parseHandler(entry); h.getHookProgram() != "" {
					found[getMemberName(event)] = append(found[getMemberName(event)], h)
				}
			}
		}
	}
	return found
}

func getMemberName(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}

// removeWardHandlers deletes Ward's handlers and each container that becomes empty. A container with no whitespace before
// its closing bracket was the user's own {} or [], and is kept.
func (s *settings) removeWardHandlers() {
	if deleteAndCheckEmptied(&s.getEvents().Members, func(event hujson.ObjectMember) bool {
		groups := castOrEmpty[hujson.Array](&event.Value)
		return deleteAndCheckEmptied(&groups.Elements, func(group hujson.Value) bool {
			return deleteAndCheckEmptied(&castOrEmpty[hujson.Array](group.Find("/hooks")).Elements, func(entry hujson.Value) bool { return parseHandler(entry).getHookProgram() != "" })
		}) && len(groups.AfterExtra) > 0
	}) && len(s.getEvents().AfterExtra) > 0 {
		deleteAndCheckEmptied(&castOrEmpty[hujson.Object](&s.root).Members, func(member hujson.ObjectMember) bool { return getMemberName(member) == "hooks" })
	}
}

// deleteAndCheckEmptied deletes the items that match shouldDelete, and reports whether that emptied the list.
func deleteAndCheckEmptied[T any](list *[]T, shouldDelete func(T) bool) bool {
	previousCount := len(*list)
	*list = slices.DeleteFunc(*list, shouldDelete)
	return previousCount > 0 && len(*list) == 0
}

// addHandlers appends a group of handlers to an event's list.
func (s *settings) addHandlers(event string, handlers []handler) error {
	events, err := s.ensureMember(&s.root, "hooks", &hujson.Object{AfterExtra: s.buildLineBreak(1)}, 1)
	if err != nil {
		return err
	}
	groups, err := s.ensureMember(events, event, &hujson.Array{AfterExtra: s.buildLineBreak(2)}, 2)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(map[string]any{"hooks": handlers}, strings.Repeat(s.indent, 3), s.indent)
	if err != nil {
		return err
	}
	group, err := hujson.Parse(append(s.buildLineBreak(3), bytes.ReplaceAll(text, []byte("\n"), []byte(s.newline))...))
	list := castOrEmpty[hujson.Array](groups)
	list.Elements = append(list.Elements, group)
	return err
}

// ensureMember returns the member name of parent, and adds it with the value empty if it is missing.
func (s *settings) ensureMember(parent *hujson.Value, name string, empty hujson.ValueTrimmed, depth int) (*hujson.Value, error) {
	if parent.Find("/"+name) == nil {
		object := castOrEmpty[hujson.Object](parent)
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: s.buildLineBreak(depth), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
		})
	}
	value := parent.Find("/" + name)
	if value.Value.Kind() != empty.Kind() {
		return nil, fmt.Errorf("the value of %q must begin with %c", name, empty.Kind())
	}
	return value, nil
}

// buildLineBreak returns a newline followed by the indentation for depth.
func (s *settings) buildLineBreak(depth int) hujson.Extra {
	return hujson.Extra(s.newline + strings.Repeat(s.indent, depth))
}
