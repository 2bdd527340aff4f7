# Runs the Python module's tests alone. Arguments go to pytest.
source tools/python.sh
RESTRIDE_TEST_PYTHON=$(frameworks_python)
export RESTRIDE_TEST_PYTHON
bazel test //python:python_test "${@/#/--test_arg=}"
