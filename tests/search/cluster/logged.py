"""Reads what the loggers wrote."""


def read_events(path):
    """A TensorBoard file's values by tag, and its parameters. Lengths and checksums frame each event."""
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.proto.plugin_hparams_pb2 import HParamsPluginData

    content, scalars, parameters = path.read_bytes(), {}, {}
    while content:
        end = 12 + int.from_bytes(content[:8], "little")
        for value in Event.FromString(content[12:end]).summary.value:
            scalars[value.tag] = value.simple_value
            if value.metadata.plugin_data.plugin_name == "hparams":
                session = HParamsPluginData.FromString(value.metadata.plugin_data.content).session_start_info
                parameters.update(session.hparams)
        content = content[end + 4 :]
    return scalars, parameters


def mlflow_runs(folder):
    import mlflow

    assert not mlflow.is_tracking_uri_set()
    client = mlflow.MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("autoaug").experiment_id
    return {entry.info.run_name: entry for entry in client.search_runs([experiment])}
