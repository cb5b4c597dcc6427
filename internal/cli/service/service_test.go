package service

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func newSetupWithSpecialCharacters(os string) Setup {
	return Setup{OS: os, Command: []string{"/opt/my apps/ward", "up", `a"b $c`}, UserHome: "/home/u", Path: "/bin", WardHome: "/home/u/100% <ward>"}
}

func TestSystemdUnitEscapesValues(t *testing.T) {
	service, err := Describe(newSetupWithSpecialCharacters("linux"))
	require.NoError(t, err)
	require.Equal(t, "/home/u/.config/systemd/user/ward.service", service.File)
	require.Contains(t, service.Content, `ExecStart="/opt/my apps/ward" "up" "a\"b $$c"`+"\n")
	require.Contains(t, service.Content, `Environment="WARD_HOME=/home/u/100%% <ward>"`+"\n")
}

func TestLaunchdPlistPreservesValues(t *testing.T) {
	setup := newSetupWithSpecialCharacters("darwin")
	service, err := Describe(setup)
	require.NoError(t, err)
	var plist struct {
		Arguments   []string `xml:"dict>array>string"`
		Environment []string `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(service.Content), &plist))
	require.Equal(t, setup.Command, plist.Arguments)
	require.Equal(t, []string{setup.WardHome, setup.Path}, plist.Environment)

	_, err = Describe(newSetupWithSpecialCharacters("plan9"))
	require.ErrorContains(t, err, "plan9")
}
