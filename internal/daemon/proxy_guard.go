package daemon

import (
	"net/http"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"wardcouncil.io/ward/internal/host"
)

var requestInfoFactory = request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}

// rejectUnsharedRequests blocks every request that names a Session or a Workspace that h does not share.
// Even a request that the cluster denies would record the name in its audit log.
func rejectUnsharedRequests(h *host.Host, api http.Handler) http.Handler {
	shared := map[string]func(string) bool{"sessions": h.IsShared, "workspaces": h.IsWorkspaceShared}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, err := requestInfoFactory.NewRequestInfo(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		query := r.URL.Query()
		plainList := info.Name == "" && r.Method == http.MethodGet && query.Get("fieldSelector")+query.Get("labelSelector") == ""
		if isShared := shared[info.Resource]; isShared != nil && !plainList && !isShared(info.Name) {
			http.Error(w, "this host shares no such object with the cluster: see `ward allow`", http.StatusNotFound)
			return
		}
		api.ServeHTTP(w, r)
	})
}
