from pointer_generator_src.corpora.inputs import read_file


def read_documents(path, lines, options):
    return (document.text for document in read_file(path, options, lines))
