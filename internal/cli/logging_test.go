package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
)

func TestRotatingLogRotatesAtItsLimit(t *testing.T) {
	file, err := home.Dir(t.TempDir()).OpenLog()
	require.NoError(t, err)
	log := &rotatingLog{file: file, path: file.Name(), limit: 4}
	for _, line := range []string{"1\n", "2\n", "3\n", "4\n", "5\n"} {
		_, err := log.Write([]byte(line))
		require.NoError(t, err)
	}
	require.NoError(t, file.Close())

	for suffix, expected := range map[string]string{"": "5\n", ".1": "3\n4\n"} {
		text, err := os.ReadFile(file.Name() + suffix)
		require.NoError(t, err)
		assert.Equal(t, expected, string(text))
	}
}
