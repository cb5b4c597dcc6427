// Package service describes Ward to the user's service manager: systemd on Linux, launchd on macOS.
package service

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
)

const launchdLabel = "io.wardcouncil.ward"

// Setup has the parameters of a service definition.
type Setup struct {
	// OS is a GOOS value.
	OS string
	// Command starts Ward in the foreground.
	Command []string
	// UserHome, ConfigHome and Path are $HOME, $XDG_CONFIG_HOME and $PATH. Ward needs the last to find git.
	UserHome, ConfigHome, Path string
	WardHome                   string
}

// Service is a file for a service manager, and the commands that start and stop what it describes.
type Service struct {
	File, Content string
	// Link is what the manager adds to start the service at login, if anything.
	Link        string
	Start, Stop string
	// StartLoaded is the program and arguments that start a service which the manager has already loaded.
	StartLoaded []string
	// homeSetting is the part of Content that names WardHome.
	homeSetting string
}

// IsInstalled reports whether File exists and runs the daemon of the Setup's WardHome.
func (s Service) IsInstalled() bool {
	content, err := os.ReadFile(s.File)
	return err == nil && strings.Contains(string(content), s.homeSetting)
}

// Describe returns the service for a system.
func Describe(setup Setup) (Service, error) {
	switch setup.OS {
	case "linux":
		return buildSystemdService(setup), nil
	case "darwin":
		return buildLaunchdService(setup), nil
	}
	return Service{}, fmt.Errorf("no supported service manager on %s: expected linux or darwin", setup.OS)
}

// quoteUnitValue quotes a value so that systemd expands nothing in it.
func quoteUnitValue(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace(value) + `"`
}

func buildSystemdService(setup Setup) Service {
	words := []string{quoteUnitValue(setup.Command[0])}
	for _, argument := range setup.Command[1:] {
		words = append(words, quoteUnitValue(strings.ReplaceAll(argument, "$", "$$")))
	}
	homeSetting := quoteUnitValue("WARD_HOME=" + setup.WardHome)
	units := filepath.Join(cmp.Or(setup.ConfigHome, filepath.Join(setup.UserHome, ".config")), "systemd", "user")
	return Service{
		File: filepath.Join(units, "ward.service"),
		Link: filepath.Join(units, "default.target.wants", "ward.service"),
		Content: fmt.Sprintf(`[Unit]
Description=Ward, a second pair of eyes for coding agents

[Service]
ExecStart=%s
Environment=%s
Environment=%s
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
`, strings.Join(words, " "), homeSetting, quoteUnitValue("PATH="+setup.Path)),
		Start: "systemctl --user daemon-reload && systemctl --user enable --now ward",
		Stop:  "systemctl --user stop ward; systemctl --user daemon-reload",

		StartLoaded: []string{"systemctl", "--user", "start", "ward"},
		homeSetting: homeSetting,
	}
}

func formatPlistString(value string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder never fails
	return "<string>" + escaped.String() + "</string>"
}

func buildLaunchdService(setup Setup) Service {
	var arguments string
	for _, argument := range setup.Command {
		arguments += formatPlistString(argument)
	}
	file := filepath.Join(setup.UserHome, "Library", "LaunchAgents", launchdLabel+".plist")
	return Service{
		File: file,
		Content: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>%s
  <key>ProgramArguments</key><array>%s</array>
  <key>EnvironmentVariables</key><dict><key>WARD_HOME</key>%s<key>PATH</key>%s</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`, formatPlistString(launchdLabel), arguments, formatPlistString(setup.WardHome), formatPlistString(setup.Path)),
		Start: `launchctl bootstrap "gui/$(id -u)" ` + shellquote.Join(file),
		Stop:  `launchctl bootout "gui/$(id -u)/` + launchdLabel + `"`,

		StartLoaded: []string{"launchctl", "kickstart", fmt.Sprintf("gui/%d/%s", os.Getuid(), launchdLabel)},
		homeSetting: "<key>WARD_HOME</key>" + formatPlistString(setup.WardHome),
	}
}
