# >>> hippo: stops a commit that undoes a fix. `hippo hooks uninstall --git` takes this out.
# Only status 3 stops the commit, so a hippo that is broken or gone never does.
if [ -x @PYTHON@ ]; then
    @PYTHON@ -P -m hippo hooks run "$1" || [ $? -ne 3 ] || exit 1
elif command -v hippo >/dev/null; then
    hippo hooks run "$1" || [ $? -ne 3 ] || exit 1
else
    echo "warning: hippo is not installed, so this commit was not checked" >&2
fi
# <<< hippo
