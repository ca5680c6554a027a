id: "01MAT4M2QSNWZNZRCDD55P0T4M"
type: rating
at: "2026-12-26T21:38:01.081Z"
by: Test User
source: cli
subject: vsz5d1zbty
bad: 1
