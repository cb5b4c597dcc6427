package ui

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPairingCodeIsSingleUseAndKeyPersists(t *testing.T) {
	p := &Pairing{Dir: t.TempDir(), Now: time.Now}
	_, err := p.Pair("")
	require.Error(t, err, "no code has been issued")

	code := p.NewCode()
	key, err := p.Pair(" " + strings.ToLower(code))
	require.NoError(t, err)
	_, err = p.Pair(code)
	require.Error(t, err)

	restarted := &Pairing{Dir: p.Dir}
	assert.True(t, restarted.IsPaired(key))
	assert.False(t, restarted.IsPaired(""))
	files, err := os.ReadDir(p.Dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	assert.False(t, restarted.IsPaired(files[0].Name()), "the stored hash must not be a valid key")
}

func TestPairingRejectsInvalidatedCode(t *testing.T) {
	now := time.Now()
	p := &Pairing{Dir: t.TempDir(), Now: func() time.Time { return now }}
	for reason, invalidate := range map[string]func(){
		"expired":  func() { now = now.Add(CodeLifetime) },
		"replaced": func() { p.NewCode() },
		"too many attempts": func() {
			for range maxCodeAttempts {
				_, err := p.Pair("wrong")
				require.Error(t, err)
			}
		},
	} {
		code := p.NewCode()
		invalidate()
		_, err := p.Pair(code)
		require.Error(t, err, reason)
	}
}
