package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/transform"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

const maxKeyBytes = 16 << 10

var (
	oneToken   = regexp.MustCompile(`^[!-~]+$`)
	assignment = regexp.MustCompile(`^[A-Z][A-Z0-9]*_[A-Z0-9_]*=[^=]`)
	authScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z-]* `)
)

// SecretReader reads one entry of a Kubernetes Secret.
type SecretReader interface {
	ReadSecret(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (string, error)
}

// Keys resolves KeySources. The zero value reads this process's environment and files.
// Its errors name the reason and never contain the secret.
type Keys struct {
	// Secrets, if set, is the only source: a cluster's manager exposes none of its own files or variables.
	Secrets SecretReader
	// Commands runs key commands. If it is nil, they are refused.
	Commands *KeyCommands

	observers []func(secret string)
}

// WithObserver returns Keys that also pass each resolved secret to observe, so that a masker learns it.
func (k Keys) WithObserver(observe func(secret string)) Keys {
	k.observers = append([]func(string){observe}, k.observers...)
	return k
}

// Resolve returns the key that source names. A file is read on every call, so a rotated key needs no restart.
func (k Keys) Resolve(ctx context.Context, namespace string, source v1alpha1.KeySource) (string, error) {
	origin, text, err := k.readSource(ctx, namespace, source)
	if err != nil {
		return "", err
	}
	return k.parseKey(origin, text)
}

// resolveHeader is Resolve for a header's value, which may have a scheme such as "Bearer " before the secret.
func (k Keys) resolveHeader(ctx context.Context, namespace string, source v1alpha1.KeySource) (scheme, secret string, err error) {
	origin, text, err := k.readSource(ctx, namespace, source)
	if err != nil {
		return "", "", err
	}
	text = trimKey(text)
	scheme = authScheme.FindString(text)
	secret, err = k.parseKey(origin, text[len(scheme):])
	return scheme, secret, err
}

// Preload resolves the secrets of models and engines, so that observers know them before the first event.
// It runs no key command.
func (k Keys) Preload(ctx context.Context, models []v1alpha1.Model, engines []v1alpha1.MemoryEngine) {
	// Errors are reported where each key is used.
	for _, object := range models {
		_ = k.CheckCredentials(ctx, object.Namespace, object.Spec)
	}
	for _, engine := range engines {
		if source := engine.Spec.KeySource(); source != nil {
			_, _ = k.Resolve(ctx, engine.Namespace, *source)
		}
	}
}

func (k Keys) parseKey(origin, text string) (string, error) {
	key, err := ParseKey(origin, text)
	if err != nil {
		return "", err
	}
	for _, observe := range k.observers {
		observe(key)
	}
	return key, nil
}

// readSource returns the unparsed text of source, and a description of its origin for error messages.
func (k Keys) readSource(ctx context.Context, namespace string, source v1alpha1.KeySource) (origin, text string, err error) {
	switch ref := source.SecretRef; {
	case k.Secrets != nil && ref != nil:
		text, err = k.Secrets.ReadSecret(ctx, namespace, *ref)
		return fmt.Sprintf("entry %q of Secret %q", ref.Key, ref.Name), text, err
	case k.Secrets != nil:
		return "", "", errors.New("env, file and command do not work in a cluster: use secretRef")
	case source.Env != "":
		value, ok := os.LookupEnv(source.Env)
		if !ok {
			return "", "", message.VariableNotSet.New(source.Env).AsError()
		}
		return "variable " + source.Env, value, nil
	case source.File != "":
		if text, err = readKeyFile(source.File); err != nil {
			return "", "", &message.Error{Message: message.KeyFileUnreadable.New(err), Cause: err}
		}
		return "key file " + source.File, text, nil
	case k.canRun(source):
		text, err = k.Commands.getOutput(ctx, source.Command)
		return describeOutput(source.Command), text, err
	case len(source.Command) > 0:
		return "", "", errors.New("command is supported only for a Model's apiKey and headers")
	default:
		return "", "", errors.New("secretRef works only in a cluster: use env, file or command")
	}
}

func (k Keys) canRun(source v1alpha1.KeySource) bool {
	return len(source.Command) > 0 && k.Commands != nil && k.Secrets == nil
}

// ParseKey drops the white space and quotes around a key, and refuses text that is not just a key.
// Its errors refer to text as origin.
func ParseKey(origin, text string) (string, error) {
	key := trimKey(text)
	switch {
	case key == "":
		return "", fmt.Errorf("%s is empty", origin)
	case assignment.MatchString(key):
		return "", fmt.Errorf("%s must hold the key alone, not NAME=value", origin)
	case !oneToken.MatchString(key):
		return "", fmt.Errorf("%s must hold the key alone, but has spaces, several lines or characters outside ASCII", origin)
	}
	return key, nil
}

func trimKey(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }

func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

func readKeyFile(path string) (string, error) {
	path, err := expandHome(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	// Reading a pipe or a device might never end.
	if !info.Mode().IsRegular() || info.Size() > maxKeyBytes {
		return "", fmt.Errorf("%s is not a regular file of at most %d bytes", path, maxKeyBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(textutil.NewDecoder(), string(data))
	return text, err
}
