package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/tailscale/hujson"

	hookclient "wardcouncil.io/ward/internal/hook/client"
)

const (
	statusLineKey = "statusLine"
	// statusLineInterval is in seconds. Checks and reviews finish while the agent is idle, when nothing else updates the line.
	statusLineInterval = 5
)

// ErrOwnStatusLine means that the user has a status line, which Ward never replaces.
var ErrOwnStatusLine = errors.New("already has a statusLine, which was left unchanged")

// InstallStatusLine makes program the status line in Claude Code's settings at path, and reports whether they changed.
func InstallStatusLine(path, program string) (changed bool, err error) {
	file, err := readSettings(path)
	if err != nil {
		return false, err
	} else if file.strictJSONErr != nil {
		return false, file.strictJSONErr
	}
	command := shellquote.Join(program, hookclient.StatusLineCommand)
	if current := file.root.Find("/" + statusLineKey); current != nil && parseHandler(*current).Command == command {
		return false, nil
	} else if current != nil && !file.removeStatusLine() {
		return false, fmt.Errorf("%s %w. To add Ward's to it, pipe your script's input to: %s", path, ErrOwnStatusLine, command)
	}
	quoted, _ := json.Marshal(command) // a string always encodes
	value, err := hujson.Parse(fmt.Appendf(nil, `{"type": "command", "command": %s, "refreshInterval": %d}`, quoted, statusLineInterval))
	if err == nil {
		_, err = file.ensureMember(&file.root, statusLineKey, value.Value, 1)
	}
	if err != nil {
		return false, err
	}
	return true, file.writeFile()
}

// RemoveStatusLine takes Ward's status line out of the settings at path, and reports whether it was there.
func RemoveStatusLine(path string) (changed bool, err error) {
	file, err := readSettings(path)
	if err != nil || !file.removeStatusLine() {
		return false, err
	}
	return true, file.writeFile()
}

// HasStatusLine reports whether the settings at path have Ward's status line.
func HasStatusLine(path string) bool {
	file, err := readSettings(path)
	return err == nil && file.removeStatusLine()
}

// removeStatusLine reports whether the status line was Ward's alone. A pipeline that includes it is the user's.
func (s *settings) removeStatusLine() bool {
	top := castOrEmpty[hujson.Object](&s.root)
	previousCount := len(top.Members)
	top.Members = slices.DeleteFunc(top.Members, func(member hujson.ObjectMember) bool {
		line := parseHandler(member.Value)
		return getMemberName(member) == statusLineKey && line.getHookProgram() != "" && line.Command == shellquote.Join(line.getHookProgram(), hookclient.StatusLineCommand)
	})
	return len(top.Members) < previousCount
}
