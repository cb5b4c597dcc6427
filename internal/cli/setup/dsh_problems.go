package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"wardcouncil.io/ward/internal/home"
)

// dshProblemsDirectory has a PROFILE.json for each profile in which the plugin, at its last start, could not mount a part.
const dshProblemsDirectory = "dsh-problems"

// DSHReport is what the plugin has reported from one profile. shim/src/dsh/problems.ts writes it.
type DSHReport struct {
	Profile string `json:"-"`
	// Version is DSH's, if it is known.
	Version  string `json:"version"`
	Problems []struct {
		// Part is a code, such as channel or cards.
		Part   string `json:"part"`
		Reason string `json:"reason"`
	} `json:"problems"`
}

// ReadDSHReports returns the reports in dir. Its error names the files that it could not read.
func ReadDSHReports(dir home.Dir) (reports []DSHReport, err error) {
	files := os.DirFS(dir.Path(dshProblemsDirectory))
	names, err := fs.Glob(files, "*.json")
	for _, name := range names {
		report := DSHReport{Profile: strings.TrimSuffix(name, ".json")}
		data, readErr := fs.ReadFile(files, name)
		if readErr == nil {
			readErr = json.Unmarshal(data, &report)
		}
		if readErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", dir.Path(dshProblemsDirectory, name), readErr))
			continue
		}
		reports = append(reports, report)
	}
	return reports, err
}

// DeleteDSHReport deletes the report of profile, which describes a plugin that has been replaced or removed.
func DeleteDSHReport(dir home.Dir, profile string) error {
	return os.RemoveAll(dir.Path(dshProblemsDirectory, profile+".json"))
}
