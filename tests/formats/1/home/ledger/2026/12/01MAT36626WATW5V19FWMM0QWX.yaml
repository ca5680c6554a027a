id: "01MAT36626WATW5V19FWMM0QWX"
type: rating
at: "2026-12-26T21:12:57.158Z"
by: Test User
source: cli
subject: mk6zck4ew6
bad: 1
