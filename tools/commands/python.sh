# Runs a Python that has the module (CPU only), NumPy, PyTorch, JAX and Paddle.
source tools/python.sh
python=$(frameworks_python)
stage_package dist/python
cd "$RESTRIDE_CALLER_DIR" || exit
PYTHONPATH=$RESTRIDE_ROOT/dist/python:$RESTRIDE_ROOT exec "$python" "$@"
