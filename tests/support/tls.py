import ssl

import trustme


def certificate(folder, name="127.0.0.1"):
    """A server's context, and the file of the authority that signed for it."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    authority.cert_pem.write_to_path(file := folder / "ca.pem")
    return context, str(file)
