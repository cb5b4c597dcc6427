package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/daemon/socket"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/ui"
	"wardcouncil.io/ward/shim"
)

// uiOptions are the options of `ward ui`.
type uiOptions struct {
	port   uint16
	pair   bool
	unpair bool
}

func (o *uiOptions) AddFlags(flags *pflag.FlagSet) {
	flags.Uint16Var(&o.port, "port", 0, "the port to listen on (default: a free one)")
	flags.BoolVar(&o.pair, "pair", false, "only print a code that pairs a browser in DSH")
	flags.BoolVar(&o.unpair, "unpair", false, "unpair all browsers")
}

func newUICommand(app *app) *cobra.Command {
	cmd := bindOptions(app, &uiOptions{}, &cobra.Command{
		Use:   "ui",
		Short: "Serve Ward's settings and monitor to a browser",
		Long: `Serve Ward's settings and monitor on this machine's loopback address, until interrupted.

DSH shows the same pages under Settings. There a browser can change nothing until
you have paired it, once, with a code that this command prints.`,
		Example: "  ward ui\n  ward ui --port 7433\n  ward ui --pair",
		Args:    cobra.NoArgs,
	})
	cmd.MarkFlagsMutuallyExclusive("port", "pair", "unpair")
	return cmd
}

func (o *uiOptions) run(ctx context.Context, app *app, _ []string) error {
	dir, err := home.Find()
	switch {
	case err != nil:
		return err
	case o.pair:
		return printPairingCode(ctx, app, hostapi.NewClient(dir))
	case o.unpair:
		if err := os.RemoveAll(dir.Browsers()); err != nil {
			return err
		}
		app.printf("No browser is paired now.\n")
		return nil
	}
	return serveUI(ctx, app, hostapi.NewClient(dir), o.port)
}

func printPairingCode(ctx context.Context, app *app, ward *hostapi.Client) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var code string
	if err := ward.Call(ctx, hostapi.RouteUICode, struct{}{}, &code); err != nil {
		return err
	}
	app.printf("Pairing code for DSH: %s (one browser, within %.0f minutes)\n", code, ui.CodeLifetime.Minutes())
	return nil
}

func serveUI(ctx context.Context, app *app, ward *hostapi.Client, port uint16) error {
	files, err := fs.Sub(shim.Site, shim.SiteRoot)
	if err != nil {
		return err
	}
	site := ui.Site{Files: files, Token: rand.Text(), Forward: func(ctx context.Context, call ui.Call) (answer ui.Response, err error) {
		err = ward.Call(ctx, hostapi.RouteUIOwner, call, &answer)
		return answer, err
	}}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	app.printf("Open http://%s/#token=%s\n", listener.Addr(), site.Token)
	if err := printPairingCode(ctx, app, ward); errors.Is(err, hostapi.ErrNotRunning) {
		app.printf("%v. The page will wait for it.\n", err)
	} else if err != nil {
		return errors.Join(err, listener.Close())
	}
	return socket.Serve(ctx, listener, site.Handler())
}
