package daemon

import (
	"net/http"
	"net/http/httputil"

	"k8s.io/client-go/rest"
)

// newAPIProxy forwards requests to the API with the daemon's credentials, and with no identity that the caller claims.
func newAPIProxy(config *rest.Config) (http.Handler, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header = http.Header{"Accept": r.In.Header["Accept"], "Content-Type": r.In.Header["Content-Type"]}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the API cannot be reached: "+err.Error(), http.StatusBadGateway)
		},
	}, nil
}
