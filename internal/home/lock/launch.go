package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/home"
)

const launchFile = "launch.json"

// Launch records how the daemon last ran, so that `ward restart` and an autostart run it the same way.
type Launch struct {
	// Program is the absolute path of ward. It is empty if no launch has been recorded.
	Program string `json:"program"`
	// Flags are the cluster flags of `ward up`.
	Flags []string `json:"flags,omitempty"`
	// Env holds the variables of the daemon's environment for which isInherited is true.
	Env map[string]string `json:"env,omitempty"`
	// SavedEnv holds the variables that the user named with `ward init --save-env`. Their values may be secret.
	SavedEnv map[string]string `json:"savedEnv,omitempty"`
}

// GetLaunchPath returns the path of the file that holds the Launch.
func GetLaunchPath(dir home.Dir) string { return dir.Path(launchFile) }

// ReadLaunch returns the recorded Launch, or the zero value if there is none.
func ReadLaunch(dir home.Dir) (launch Launch, err error) {
	data, err := os.ReadFile(GetLaunchPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return launch, nil
	} else if err != nil {
		return launch, err
	}
	if err := json.Unmarshal(data, &launch); err != nil {
		return Launch{}, fmt.Errorf("parse %s: %w; `ward down` and `ward up -d` rewrite the file", GetLaunchPath(dir), err)
	}
	return launch, nil
}

// write stores l with mode 0600. It does not rewrite a file that already has the same content.
func (l Launch) write(dir home.Dir) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if stored, err := os.ReadFile(GetLaunchPath(dir)); err == nil && bytes.Equal(stored, data) {
		return nil
	}
	return renameio.WriteFile(GetLaunchPath(dir), data, 0o600, renameio.IgnoreUmask())
}

// RecordLaunch stores this process's program and environment with flags. A saved variable that is not set keeps its value.
func RecordLaunch(dir home.Dir, flags []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	previous, _ := ReadLaunch(dir) // a damaged file is replaced
	launch := Launch{Program: program, Flags: flags, Env: map[string]string{}, SavedEnv: previous.SavedEnv}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if _, isSaved := launch.SavedEnv[name]; isSaved {
			launch.SavedEnv[name] = value
		} else if isInherited(name, value) {
			launch.Env[name] = value
		}
	}
	return launch.write(dir)
}

// RestoreEnvironment sets each recorded variable that this process lacks. A service manager passes on none of them.
func RestoreEnvironment(dir home.Dir) error {
	launch, err := ReadLaunch(dir)
	for _, variables := range []map[string]string{launch.SavedEnv, launch.Env} {
		for name, value := range variables {
			if _, isSet := os.LookupEnv(name); !isSet {
				err = errors.Join(err, os.Setenv(name, value))
			}
		}
	}
	return err
}

// SetProgram replaces the Program of the recorded Launch.
func SetProgram(dir home.Dir, program string) error {
	launch, err := ReadLaunch(dir)
	if err != nil {
		return err
	}
	launch.Program = program
	return launch.write(dir)
}

// SaveVariables adds values to the SavedEnv of the recorded Launch.
func SaveVariables(dir home.Dir, values map[string]string) error {
	launch, err := ReadLaunch(dir)
	if err != nil {
		return err
	}
	if launch.SavedEnv == nil {
		launch.SavedEnv = map[string]string{}
	}
	maps.Copy(launch.SavedEnv, values)
	return launch.write(dir)
}

// FormatEnvironment returns variables as NAME=value entries, sorted by name.
func FormatEnvironment(variables map[string]string) (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entries = append(entries, name+"="+variables[name])
	}
	return entries
}
