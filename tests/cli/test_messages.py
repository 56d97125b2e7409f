import logging

from summarizer.cli.progress import showing_messages


def test_the_command_prints_what_the_library_logs_and_marks_warnings(capsys):
    logger = logging.getLogger("summarizer.some.module")
    with showing_messages():
        logger.debug("A detail.")
        logger.info("Warning signs are only text.")
        logger.warning("%d%% is damaged.", 5)
    logger.info("The command has ended.")
    assert capsys.readouterr().err == "Warning signs are only text.\nWarning: 5% is damaged.\n"
