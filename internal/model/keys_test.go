package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
)

func writeKeyFile(t *testing.T, text string) v1alpha1.KeySource {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return v1alpha1.KeySource{File: path}
}

func TestResolveAcceptsCommonKeyFormats(t *testing.T) {
	t.Setenv("HOME", filepath.Dir(writeKeyFile(t, testKey).File))
	t.Setenv("WARD_TEST_KEY", testKey+"\r")
	for name, source := range map[string]v1alpha1.KeySource{
		"variable":     {Env: "WARD_TEST_KEY"},
		"in home":      {File: "~/key"},
		"BOM and CRLF": writeKeyFile(t, "\ufeff"+testKey+"\r\n\r\n"),
		"quoted":       writeKeyFile(t, `"`+testKey+`" `+"\n"),
		"UTF-16":       writeKeyFile(t, "\xff\xfe"+strings.Join(strings.Split(testKey+"\r\n", ""), "\x00")+"\x00"),
	} {
		key, err := Keys{}.Resolve(t.Context(), "default", source)
		require.NoError(t, err, name)
		assert.Equal(t, testKey, key, name)
	}
}

func TestResolveErrorsOmitKey(t *testing.T) {
	for expected, source := range map[string]v1alpha1.KeySource{
		"variable WARD_TEST_UNSET is not set in Ward's environment": {Env: "WARD_TEST_UNSET"},

		"only in a cluster":  {SecretRef: &v1alpha1.SecretKeyRef{Name: "key"}},
		"no such file":       {File: filepath.Join(t.TempDir(), "absent")},
		"not a regular file": {File: t.TempDir()},
		"at most 16384":      writeKeyFile(t, strings.Repeat(testKey, 1000)),
		"is empty":           writeKeyFile(t, "\ufeff\n"),
		"several lines":      writeKeyFile(t, "# my key\n"+testKey),
		"not NAME=value":     writeKeyFile(t, "API_KEY="+testKey),
	} {
		_, err := Keys{}.Resolve(t.Context(), "default", source)
		require.ErrorContains(t, err, expected)
		assert.NotContains(t, err.Error(), testKey)
	}
}
